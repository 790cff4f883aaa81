"""A moderated discussion, for a question or for a case that the judge could not settle."""
