from memory.journal import glossary, meanings


def test_a_paraphrase_finds_its_memory_and_says_by_which_terms(noon, bot):
    bot.remember(trade_id="payrolls", market_context="Ripped off the 200 DMA after NFP")
    bot.remember(trade_id="prices", market_context="Dumped after CPI")
    first, second = bot.recall("jobs report, surged from the 200-day moving average")["memories"]
    assert first["matched_words"] == ["nonfarm payrolls", "rally", "200-period moving average"]
    assert (first["memory_id"], first["components"]["similarity"], second["matched_words"]) == ("payrolls", 1, [])


def test_a_related_term_ranks_and_stays_out_of_the_base_rate(noon, bot):
    bot.remember(trade_id="related", market_context="The BoJ stepped in")
    bot.remember(trade_id="unrelated", market_context="An inside bar")
    reply = bot.recall("yen")
    shown = [(one["memory_id"], one["similarity_parts"]["words"], one["matched_words"]) for one in reply["memories"]]
    assert (shown, reply["base_rate"]["n"]) == ([("related", 0.333333, []), ("unrelated", 0, [])], 0)


def test_no_breakout_is_not_a_breakout(noon, bot):
    bot.remember(10, trade_id="did", market_context="Broke out after CPI on heavy volume")
    bot.remember(-10, trade_id="did not", market_context="Didn't break out after CPI, heavy volume")
    for asked, expected, wins in [("breakout", "did", 1), ("no breakout", "did not", 0)]:
        reply = bot.recall(f"{asked}, CPI, high volume")
        alike = {one["memory_id"] for one in reply["memories"] if asked in one["matched_words"]}
        assert (alike, reply["base_rate"]["n"], reply["base_rate"]["wins"]) == ({expected}, 1, wins)


def test_a_strategys_name_does_not_outweigh_a_denial(noon, bot):
    bot.remember(-10, trade_id="did", strategy_name="Breakout", market_context="Took the high")
    bot.remember(10, trade_id="did not", strategy_name="Breakout", market_context="No breakout, so I faded it")
    for asked, wins in [("breakout", 0), ("no breakout", 1)]:
        base = bot.recall(asked)["base_rate"]
        assert (base["n"], base["wins"]) == (1, wins)


def test_methodologies_match_by_the_glossary_and_not_when_denied(noon, assistant):
    assistant.post("/methodology/save", {"name": "London breakout", "description": "After a tight range"})
    assistant.post("/methodology/save", {"name": "Fade", "description": "Only on news"})

    def matched(context):
        return [(one["name"], one["matched_words"]) for one in assistant.recall(context)["methodologies"]]

    assert matched("it broke out") == [("London breakout", ["breakout"])]
    assert matched("tight range in London, no breakout") == matched("a failed breakout") == []
    assert matched("CPI and NFP") == []


def test_lessons_and_tags_are_searched_only_when_asked_for(noon, desk, bot):
    bot.decide(trade_id="lesson")
    bot.close("lesson", pnl=-5, lessons="I widened my stop")
    bot.decide(trade_id="exit")
    bot.close("exit", pnl=-5, exit_reasoning="Dragged the stop and paid for it")
    bot.remember(-5, trade_id="tagged")
    bot.annotate("tagged", tags=["Moved-Stop"])
    bot.remember(5, trade_id="said", market_context="moved the stop")

    def found(**asked):
        reply = bot.recall("moved stop", **asked)
        ids = {one["memory_id"] for one in reply["memories"] if one["matched_words"]}
        assert reply["base_rate"]["n"] == len(ids)
        assert ("no edge" in reply["base_rate"]["summary"]) == any("no edge" in one for one in reply["warnings"])
        return ids, "no edge" in reply["base_rate"]["summary"]

    assert found() == found(search_in=["entry"]) == ({"said"}, False)
    assert found(search_in=["lessons"]) == ({"lesson", "exit"}, True)
    assert found(search_in=["entry", "Tags"]) == ({"said", "tagged"}, True)
    brief = bot.post("/owm/brief", {"market_context": "moved stop", "search_in": ["lessons"]})
    assert "no edge" in brief["base_rate"]["summary"]
    assert desk.entries()[-1].body["hindsight"] is True
    assert [one["tags"] for one in bot.recall()["memories"] if one["tags"]] == [["Moved-Stop"]]
    bot.annotate("tagged", remove_tags=["Moved-Stop"])
    assert found(search_in=["entry", "tags"]) == ({"said"}, True)
    for wrong in ([], ["notes"]):
        bot.recall(search_in=wrong, expect=400)


def test_a_recall_of_hindsight_is_neither_favourable_nor_unfavourable(noon, desk, bot):
    for _ in range(10):
        bot.remember(-5, market_context="gap")
    plain, hindsight = (bot.recall("gap", search_in=where)["recall_id"] for where in (["entry"], ["entry", "lessons"]))
    bot.decide(trade_id="plain", recall_ids=[plain])
    bot.decide(trade_id="hindsight", recall_ids=[hindsight])
    assert (desk.trade("plain").recall, desk.trade("hindsight").recall) == ("unfavourable", "")


def test_recording_and_projecting_do_not_read_the_glossary(noon, desk, bot, monkeypatch):
    def refuse():
        raise AssertionError("A projected row would change with the glossary.")

    for module in (glossary, meanings):
        monkeypatch.setattr(module, "glossary", refuse)
    bot.remember(trade_id="told", market_context="Never trending, 200 DMA zzyzx")
    trade = desk.trade("told")
    assert (trade.words, trade.regime) == ("never trending dma zzyzx", "")


def test_a_shared_volatility_alone_does_not_make_a_setup_similar(noon, bot):
    bot.remember(10, market_context="high volatility breakout")
    bot.remember(-10, market_context="high volatility fade")
    base = bot.recall("high volatility breakout")["base_rate"]
    assert (base["n"], base["wins"]) == (1, 1)
