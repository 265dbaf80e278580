"""From sightings of someone on the floor to one alarm that holds until it is rightly cleared."""
