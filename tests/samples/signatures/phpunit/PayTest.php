<?php

class PayTest extends PHPUnit\Framework\TestCase
{
    private function code(string $badMood): int
    {
        return getenv('MOOD') === $badMood ? 500 + strlen(getenv('VALUE')) : 200;
    }

    private function check(int $got, int $want): void
    {
        $this->assertSame($want, $got);
    }

    public function testPays(): void
    {
        if (getenv('MOOD') === 'raise') {
            throw new RuntimeException('bucket ' . getenv('VALUE') . ' was not ready');
        }
        $this->check($this->code('flake'), 200);
        $this->check($this->code('other'), 200);
    }
}
