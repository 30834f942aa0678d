"""From a prokaryotic genome to its taxonomy, culture media, growth temperature and traits."""

__version__ = "0.2.0"
