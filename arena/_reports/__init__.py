"""Results as files for people to read: spreadsheets, charts and web pages."""
