<!-- Everything has its default: the dimension goes to warehouse.db, and no server is reloaded. -->
<project/>
