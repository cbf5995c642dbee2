"""Working through a cohort's patients."""
