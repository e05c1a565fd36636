"""Pictures and video in and out. The only place that knows PyAV and Pillow's formats."""
