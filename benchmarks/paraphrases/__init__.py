"""How often a paraphrase finds its memory. The pairs are model-labelled."""
