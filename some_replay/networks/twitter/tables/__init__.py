"""Tables of tweets: a mapping says what the columns hold, and each row becomes a transcript."""
