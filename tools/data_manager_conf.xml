<data_managers>
    <data_manager tool_file="nanotext_data_manager.xml" id="nanotext_data_manager">
        <data_table name="nanotext_libraries">
            <output>
                <column name="value"/>
                <column name="name"/>
                <column name="format_version"/>
                <column name="path" output_ref="entry">
                    <move type="file">
                        <source>${path}</source>
                        <target base="${GALAXY_DATA_MANAGER_DATA_PATH}">nanotext/libraries/${path}</target>
                    </move>
                    <value_translation>${GALAXY_DATA_MANAGER_DATA_PATH}/nanotext/libraries/${path}</value_translation>
                    <value_translation type="function">abspath</value_translation>
                </column>
            </output>
        </data_table>
        <data_table name="nanotext_models">
            <output>
                <column name="value"/>
                <column name="name"/>
                <column name="format_version"/>
                <column name="path" output_ref="entry">
                    <move type="file">
                        <source>${path}</source>
                        <target base="${GALAXY_DATA_MANAGER_DATA_PATH}">nanotext/models/${path}</target>
                    </move>
                    <value_translation>${GALAXY_DATA_MANAGER_DATA_PATH}/nanotext/models/${path}</value_translation>
                    <value_translation type="function">abspath</value_translation>
                </column>
            </output>
        </data_table>
    </data_manager>
</data_managers>
