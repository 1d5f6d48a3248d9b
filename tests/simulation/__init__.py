"""The real coordinator, worker, store and bus under faults, in virtual time, from a seed.

    SIMULATION_SEEDS=0:2000 pytest tests/simulation/test_seeds.py -k faults    many more seeds
    SIMULATION_SEEDS=17 pytest tests/simulation/test_seeds.py -k faults        one seed, with its story

What is run       flows (drawn workloads), agents, clients
What is right     interpreter (outcomes), checks (safety, at every step), audit (the end), ledger (the facts)
What goes wrong   faults, network
What it runs on   world, loop, children, drivers, postgres_model, redis_model

A new kind of step goes into flows and interpreter, a new `ctx` call into agents and checks, and a new query
or Redis command into its model.
"""
