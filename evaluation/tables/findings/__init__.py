"""The estimates for a corpus as charts and sentences, for the Findings page and the report."""
