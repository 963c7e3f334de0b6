"""The last stage: where a finished flow may not be what its utterance asks for.

It reads only the sentence, the flow and the catalog, so it holds however the flow was found.
"""
