"""One module for each way in which a transcript can speak for or against a claim."""
