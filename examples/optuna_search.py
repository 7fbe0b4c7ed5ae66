"""A search of settings with Optuna, which stops poor trials early. It needs `pip install optuna`.

python examples/optuna_search.py [TRIALS] [STEPS]
"""

import sys

import optuna

import warpzone

TRIALS = int(sys.argv[1]) if sys.argv[1:] else 20
STEPS = int(sys.argv[2]) if sys.argv[2:] else 30_000


def objective(trial):
    def on_report(report):
        if "reward" in report.metrics:
            trial.report(report.metrics["reward"], report.steps)
            if trial.should_prune():
                raise optuna.TrialPruned

    settings = {
        "rate.start": trial.suggest_float("learning rate", 1e-4, 1e-2, log=True),
        "gae_lambda": trial.suggest_float("gae_lambda", 0.8, 1.0),
    }
    run = warpzone.train("vector-ppo", steps=STEPS, set=settings, on_report=on_report)
    # Seed 0 is left unseen, for measuring the winner.
    return warpzone.evaluate(run, episodes=20, seed=1)["reward"]


if __name__ == "__main__":
    search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    search.optimize(objective, n_trials=TRIALS)
    print(f"{search.best_params} gave the best reward: {search.best_value}")
