<?php

final class SampleTest extends TestCase
{
    /** @test */
    public function waits(): void
    {
        \sleep(1); // => hard-sleep
        $clock->sleep(1);
        while (!ready()) {
            usleep(100);
        }
        echo "sleep(1)";
    }

    public function testChanceAndTheClock(): void
    {
        take(rand(1, 6)); // => unseeded-random
        mt_srand(1);
        take(mt_rand());
        $this->assertSame(date('Y'), year()); // => time-dependency
        $this->assertSame(date('Y', 0), year());
        $start = microtime(true);
        $this->assertLessThan(0.1, microtime(true) - $start); // => time-dependency
        $this->assertGreaterThan(0.1, microtime(true) - $start);
    }

    public function testFrozen(): void
    {
        Carbon::setTestNow('2024-01-01');
        $this->assertEquals(Carbon::now(), stamp());
    }
}
