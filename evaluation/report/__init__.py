"""The methods report: what a paper has to say about a study, built from its data."""
