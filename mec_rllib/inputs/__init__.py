"""Reading what users give: text, JSON, YAML, XML, tables, units and settings."""
