"""From words to typed values: numbers, addresses, dates and times. It needs no model."""
