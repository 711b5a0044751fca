from benchmarks.paraphrases import trial


def test_each_query_meets_twenty_memories_and_a_tie_is_a_miss(noon, owner, model):
    pairs = [{"memory": "zebra", "query": "okapi"}, {"memory": "otter", "query": "otter"}]
    pairs += [{"memory": "heron", "query": "walrus"}] * 19
    account, questions = trial.remember("pairs", pairs)
    asked = [question.text for question in questions]
    by_words, by_meaning = (
        dict(zip(asked, trial.places(account, questions, one), strict=True)) for one in ("", str(model))
    )
    assert (len(asked), by_words) == (21, {"okapi": 20, "otter": 1, "walrus": 20})
    assert by_meaning == {"okapi": 1, "otter": 1, "walrus": 20}
