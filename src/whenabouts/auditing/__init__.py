"""Which labels are wrong: judge, flag, report."""
