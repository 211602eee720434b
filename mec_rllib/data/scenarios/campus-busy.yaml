base: campus
arrivals_per_s: 1
