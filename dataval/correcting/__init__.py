"""Ways to come by corrections: from a file, from corrected rows that come back, from a result, or as
suggestions."""
