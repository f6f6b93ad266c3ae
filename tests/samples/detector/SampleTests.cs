using static System.Threading.Thread;

public class SampleTests
{
    [Fact]
    public async Task Waits()
    {
        Sleep(50); // => hard-sleep
        await Task.Delay(50).ConfigureAwait(false); // => hard-sleep
        await Task.Delay(Timeout.Infinite, token);
        await Task.Delay(hour, timeProvider);
        await Task.WhenAny(work, Task.Delay(50));
        await Task.Run(() => Thread.Sleep(50)); // => hard-sleep low
        while (!Ready()) await Task.Delay(5);
    }

    [Test, Retry(3)] // => rerun-marker
    public void ChanceAndTheClock()
    {
        Use(Random.Shared.Next()); // => unseeded-random
        Use(new Random(1).Next());
        var watch = Stopwatch.StartNew();
        Assert.True(watch.ElapsedMilliseconds < 50); // => time-dependency
        Assert.That(watch.ElapsedMilliseconds, Is.LessThan(5)); // => time-dependency
        watch.Elapsed.Should().BeGreaterThan(limit);
        receipt.Day.Should().Be(DateTime.Today); // => time-dependency
        Assert.NotNull(Make(DateTime.UtcNow));
    }
}
