"""Position files, arrays and frames as tracks. Importing this loads no data-frame library."""

from .options import AS_SAVED, TrackOptions, read_cameras
from .reading import TrackSource, read_tracks
from .track import Track

__all__ = ["AS_SAVED", "Track", "TrackOptions", "TrackSource", "read_cameras", "read_tracks"]
