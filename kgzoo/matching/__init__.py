"""Candidates, comparisons, the matcher, the resolvers and the decoders."""
