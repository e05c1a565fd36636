"""The report: its data, its words, and the files that it is written as."""
