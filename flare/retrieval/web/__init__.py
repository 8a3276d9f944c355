"""The web as a source: MediaWiki sites and Brave Search."""
