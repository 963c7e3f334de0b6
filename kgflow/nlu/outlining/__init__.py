"""Goals and their chains of look-ups, chosen together by the words that they account for."""
