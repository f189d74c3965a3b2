"""What a file says about itself."""

from av.container import InputContainer


def tags_of(container: InputContainer) -> dict[str, str]:
    """By lower-case name. The main picture's come before the whole file's, and those before any other track's."""
    main = [stream.metadata for stream in container.streams.video[:1]]
    ranked = [*main, container.metadata, *(stream.metadata for stream in container.streams)]
    return {key.lower(): value for tags in reversed(ranked) for key, value in tags.items()}
