"""Finding the rows of a labelled table that deserve a second look.

Labels are judged in the space that predicts them best, as `nearkin.auto` finds it. Isolation is
judged with every column standardised, since a slip in a useless column is still a slip.
"""

from nearkin.auditing.inspection import audit, audit_table
from nearkin.auditing.report import Audit

__all__ = ["Audit", "audit", "audit_table"]
