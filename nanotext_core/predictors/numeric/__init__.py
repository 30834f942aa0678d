"""Numeric phenotypes, such as growth temperature."""
