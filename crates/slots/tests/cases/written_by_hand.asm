; A method that pops its own parameter, so its class must go below everything.
.class Odd captures 1 methods Odd.pops

.script
    nil
    class Odd
    dup
    dup2
    set_index
    number 1
    get_property size           ; a constant can't be an object, so it is written
    return

.method Odd.pops arity 1
    pop
    get_capture 0
    return
