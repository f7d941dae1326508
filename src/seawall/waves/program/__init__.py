"""Programs: several plans in tiers, each tier landed as one transaction."""
