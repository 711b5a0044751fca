"""Django's lists write a time as the pages do. A list can mix accounts, so each time names its zone."""

DATETIME_FORMAT = "Y-m-d H:i T"
