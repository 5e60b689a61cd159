"""`_datetime`: arithmetic, zones, text and errors."""
import os
import time as clock
from _datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
clock.tzset()


class Summer(tzinfo):
    def utcoffset(self, moment):
        return timedelta(hours=1) + self.dst(moment)

    def dst(self, moment):
        return timedelta(hours=bool(moment and 4 <= moment.month <= 9 and not moment.fold))

    def tzname(self, moment):
        return "S%d"

    def __repr__(self):
        return "summer"


class Mine(datetime):
    pass


summer, india = Summer(), timezone(timedelta(hours=5, minutes=30), "IST")
day, naive, span = date(2024, 2, 29), datetime(2021, 7, 4, 9, 5, 0, 120), timedelta(-1, 5, 3)
aware, noon = naive.replace(tzinfo=summer), time(12, tzinfo=india, fold=1)
CASES = """
span, str(span), -span, abs(span), span * 2.5, 3 * span, span / 2, span / -0.3, span // 7, span.total_seconds()
span / timedelta(1), span // timedelta(hours=1), span % timedelta(hours=1), divmod(span, timedelta(0, 7)), hash(span)
[timedelta(microseconds=n / 2).microseconds for n in range(-5, 6)], timedelta(1.5, weeks=-0.1, milliseconds=0.0015)
timedelta.min, timedelta.max, str(timedelta.max), bool(timedelta()), timedelta(), span < timedelta(), span == 1
timedelta(10**9); timedelta(10**30); timedelta("1"); timedelta(float("nan")); -timedelta.max; span / 0; span // 0; span + 1
day, str(day), day + span, span + day, day - span, day - date.min, day.isocalendar(), day.isocalendar().week, day.ctime()
day.timetuple(), day.toordinal(), date.fromordinal(1), date.fromisocalendar(2020, 53, 7), f"{day:%a %j %z%f%%f} {day}"
date(2023, 2, 29); date(0, 1, 1); date(1, 13, 1); date(1, 1); date(1.0, 1, 1); day.replace(year=2023); date.max - span
date.fromordinal(0); date.fromordinal(4000000); date.fromisocalendar(2021, 53, 1); date.fromisocalendar(2021, 1, 8)
day == naive, day != naive, naive.date() < day, datetime.min, datetime.max, time.max, date.resolution, timezone.min
day < naive; naive - day; naive < aware; naive - aware; time() < noon; time(24); time(0, 0, 0, -1); time(fold=2); time(tzinfo=1)
aware, str(aware), aware.timestamp(), aware.utctimetuple(), aware.timetuple(), aware.timetz(), aware.strftime("%c %f %z %Z")
aware.astimezone(india), aware.astimezone(), naive.astimezone(UTC), aware.astimezone(UTC).astimezone(summer) == aware
aware - aware.replace(month=1), aware - aware.replace(month=1).astimezone(UTC), aware == aware.astimezone(UTC), hash(aware)
[naive.isoformat("é", part) for part in ["hours", "minutes", "seconds", "milliseconds", "auto"]], naive.ctime()
naive.isoformat(timespec="days"); naive.isoformat("ab"); datetime.combine(1, noon); naive.astimezone(1); tzinfo().dst(None)
noon, str(noon), noon.tzname(), noon.dst(), noon == time(6, 30, tzinfo=UTC), hash(noon), f"{noon:%Y %I%p %z}", datetime.combine(day, noon)
india, str(timezone(span)), timezone(timedelta()) is UTC, UTC, UTC.tzname(None), india == timezone(india.utcoffset(None)), india != UTC
timezone(timedelta(1)); timezone(1); timezone(span, 1); UTC.utcoffset(1); UTC.fromutc(naive); summer.fromutc(day)
[datetime.fromtimestamp(1636261200 + 1800 * n) for n in range(5)], date.fromtimestamp(-0.5), datetime.fromtimestamp(0, india)
[datetime(2021, *when, 30, fold=fold).timestamp() for when in [(3, 14, 2), (3, 14, 3), (11, 7, 1), (11, 7, 2)] for fold in (0, 1)]
[datetime.utcfromtimestamp(stamp) for stamp in [-1.5, 0.0000005, 0.0000015, 0.9999996]], datetime.now(UTC).year > 2000
datetime.utcfromtimestamp(1e12); datetime.utcfromtimestamp(1e30); datetime.fromtimestamp("1"); datetime.max + timedelta(0, 1)
Mine(1, 2, 3) + span, Mine.fromisoformat("2020-01-01"), Mine.fromordinal(9).replace(fold=1), type(Mine.today()), Mine.combine(day, noon)
[(made := it.__reduce_ex__(4), made[0](*made[1])) for it in [span, day, naive.replace(fold=1), aware, noon, india, day.isocalendar()]]
"""
for line in CASES.strip().splitlines():
    for case in line.split("; "):
        try:
            print(eval(case))
        except Exception as error:
            print(case, repr(error))

DAYS = ["2021-03-04", "20210304", "2021-W09-4", "2021W094", "2021-W09", "2021W09", "2021-02-30", "2021-0304", "2021-W54", "21"]
TIMES = ["05", "0506", "05:06:07.5", "05:06:07,1234567Z", "050607-0130", "05:06+00:00", "25:00", "05:0607", "5", "05Z0", "05+24", ""]
for kind, texts in [(date, [*DAYS, 1]), (time, [*TIMES, "T05"]), (datetime, DAYS + [f"{a} {b}" for a in DAYS[:7] for b in TIMES])]:
    for text in texts:
        try:
            print(repr(kind.fromisoformat(text)))
        except (TypeError, ValueError) as error:
            print(repr(error))
