"""From a payload to a reply: launcher, resident, engine and dispatcher."""
