"""Facts about languages: writing systems and bilingual dictionaries."""
