base: campus
arrivals_per_s: 0.2
