//! Collection traces and heap reports for the Cheney virtual machine.
