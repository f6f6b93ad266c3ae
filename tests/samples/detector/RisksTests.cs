using Xunit;

public class RisksTests
{
    [Fact]
    public void Ports()
    {
        new TcpListener(IPAddress.Loopback, 8080).Start(); // => fixed-port
        new TcpListener(IPAddress.Loopback, 0).Start(2048);
        socket.Bind(new IPEndPoint(IPAddress.Any, 9000)); // => fixed-port
        listener.Prefixes.Add("http://localhost:5000/"); // => fixed-port
    }

    [Fact(Timeout = 50)] // => tight-timeout
    public async Task Limits()
    {
        worker.Start();
        Assert.True(done.WaitOne(50)); // => tight-timeout
        Assert.False(done.WaitOne(50));
        done.Wait(TimeSpan.FromMilliseconds(20)).Should().BeTrue(); // => tight-timeout
        await paid.WaitAsync(TimeSpan.FromSeconds(5));
    }

    [Fact]
    public void Orders()
    {
        var tags = new HashSet<string> { "new", "sale" };
        Assert.Equal(new[] { "new", "sale" }, tags.ToArray()); // => unordered-assert
        Assert.Equal(new[] { "new", "sale" }, tags.OrderBy(tag => tag).ToArray());
    }

    [Fact]
    public async Task DropsTasks()
    {
        await Assert.ThrowsAsync<Refused>(() => cart.PayAsync(-1));
        Assert.ThrowsAsync<Refused>(() => cart.PayAsync(-1)); // => unawaited
        var order = new Order();
        order.PayAsync(); // => unawaited
        Assert.True(order.IsPaid);
    }

    [Fact]
    public async Task FilesAndHosts()
    {
        File.WriteAllText(Path.Combine(Path.GetTempPath(), "export.csv"), ""); // => shared-temp-path
        File.WriteAllText(Path.Combine(Path.GetTempPath(), $"{Guid.NewGuid()}.csv"), "");
        var client = new HttpClient();
        await client.GetAsync("https://example.org/rates"); // => real-network
        var stubbed = new HttpClient(stub);
        await stubbed.GetAsync("https://example.org/rates");
    }

    [Fact]
    public void Leaks()
    {
        Directory.SetCurrentDirectory("fixtures"); // => leaked-global-state
    }
}
