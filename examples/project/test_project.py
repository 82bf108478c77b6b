from pytest_fairclean import Project


def test_the_change(fairclean, people):
    def score(rows):
        from serve import predict

        return predict(rows)

    income = Project(train="python train.py", data="data/census.csv", predict=score)
    fairclean.compare(people, income, baseline=income.at("main"), repeats=1).assert_not_worse()
