version: 1
cases:
  - {workload: naive, shapes: [17x33x65]}
