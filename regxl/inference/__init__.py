"""Schema inference. If the evidence supports several schemas, the alternatives are returned as Ambiguities."""
