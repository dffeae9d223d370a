"""Back-translate labelled posts, for more wordings of each."""
