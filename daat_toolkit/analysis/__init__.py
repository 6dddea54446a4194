"""Samples ranked from attackable to robust, and what can be measured about them."""
