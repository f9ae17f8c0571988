"""The live views: JavaScript that owns hover, zoom and selection, and the data that it is sent."""
