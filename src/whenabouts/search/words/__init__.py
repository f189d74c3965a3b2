"""The stream of words: subtitles and speech, searched as quotes and by meaning."""
