//! A fast, embeddable Lox virtual machine with limits that hold.
