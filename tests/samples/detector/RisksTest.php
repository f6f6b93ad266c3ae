<?php

use PHPUnit\Framework\TestCase;

class RisksTest extends TestCase
{
    const PORT = 8080;

    public function testPorts()
    {
        stream_socket_server('tcp://127.0.0.1:' . self::PORT); // => fixed-port
        stream_socket_server('tcp://127.0.0.1:0');
        socket_bind($socket, '127.0.0.1', 9000); // => fixed-port
        socket_listen($socket, 2048);
    }

    public function testOrders()
    {
        $this->assertSame([1, 2], $db->query('SELECT id FROM carts')->fetchAll()); // => unordered-assert
        $this->assertSame([1, 2], $db->query('SELECT id FROM carts ORDER BY id')->fetchAll());
    }

    public function testDropsPromise()
    {
        $client->getAsync('/rates')->then(fn ($answer) => $this->assertTrue($answer->ok)); // => unawaited
    }

    public function testWaitsForPromise()
    {
        $client->getAsync('/rates')->then(fn ($answer) => $this->assertTrue($answer->ok))->wait();
    }

    public function testFilesAndHosts()
    {
        file_put_contents(sys_get_temp_dir() . '/export.csv', ''); // => shared-temp-path
        file_put_contents(sys_get_temp_dir() . '/' . uniqid(), '');
        file_get_contents('https://example.org/rates'); // => real-network
        $client = new Client();
        $client->request('GET', 'https://example.org/rates'); // => real-network
        $stubbed = new Client(['handler' => $stack]);
        $stubbed->request('GET', 'https://example.org/rates');
    }

    public function testLeaks()
    {
        $_ENV['REGION'] = 'north'; // => leaked-global-state
        date_default_timezone_set('Asia/Tokyo'); // => leaked-global-state
    }
}
