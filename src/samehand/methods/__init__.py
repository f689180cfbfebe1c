"""Named ways to describe pages and score them against writers."""
