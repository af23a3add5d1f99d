//! A SOCKS5 proxy that knows one name, `course.test`, and takes it to mean this machine.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

/// Relays to `port` until the test ends, and gives the proxy's address.
pub fn proxy(port: u16) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(client, port));
        }
    });
    address
}

fn relay(mut client: TcpStream, port: u16) -> io::Result<u64> {
    expect(&mut client, &[5, 1, 2])?; // version 5; one way to log in: a password
    client.write_all(&[5, 2])?;
    expect(&mut client, b"\x01\x03ada\x04p@ss")?;
    client.write_all(&[1, 0])?;
    expect(&mut client, b"\x05\x01\x00\x03\x0bcourse.test")?; // connect to a name of 11 bytes
    expect(&mut client, &port.to_be_bytes())?;
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])?;
    let (mut from_server, mut to_client) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut from_server, &mut to_client));
    io::copy(&mut client, &mut server)
}

fn expect(client: &mut TcpStream, expected: &[u8]) -> io::Result<()> {
    let mut bytes = vec![0; expected.len()];
    client.read_exact(&mut bytes)?;
    assert_eq!(bytes, expected);
    Ok(())
}
