"""Links to and from the trigger. docs/links.md gives the protocol."""
